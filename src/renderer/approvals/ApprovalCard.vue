<template>
  <!-- PLACEHOLDER -->
  <div />
</template>
