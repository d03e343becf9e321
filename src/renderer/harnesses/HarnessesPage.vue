<script setup lang="ts">
import { computed } from 'vue'
import { useNavigation } from '../state/navigation'
import HarnessEditor from './HarnessEditor.vue'
import HarnessList from './HarnessList.vue'

const navigation = useNavigation()
const id = computed(() => navigation.page.page === 'harnesses' && navigation.page.harnessId)
</script>

<template>
  <HarnessEditor v-if="id" :id="id" :key="id" />
  <HarnessList v-else />
</template>
