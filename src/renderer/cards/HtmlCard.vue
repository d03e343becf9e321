<script setup lang="ts">
import interUrl from '@fontsource-variable/inter/files/inter-latin-wght-normal.woff2?url'
import { useElementSize } from '@vueuse/core'
import { computed, shallowRef, watch } from 'vue'
import { sanitise } from './sanitise'
import { styler } from './workers'

// The frame shares our origin so that it can be filled and measured. It must never get scripts too.
const SANDBOX = 'allow-same-origin allow-popups allow-popups-to-escape-sandbox'
const POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; form-action 'none'"
const BLANK = `<!doctype html><html lang="en"><title>Card</title>
  <meta http-equiv="Content-Security-Policy" content="${POLICY}">
  <meta http-equiv="x-dns-prefetch-control" content="off"><style></style>`
const TALLEST_PX = 640
/** A colour that does not follow the theme, and so was meant for a light page. */
const FIXED_COLOUR =
  /\b(?:bg|text|from)-(?:white|black|[a-z]+-\d{2,3}\b(?<!base-\d+)|\[#)|(?:color|background)\s*[:=]/

const props = defineProps<{ html: string }>()
const isLight = computed(() => FIXED_COLOUR.test(props.html))
const body = shallowRef<HTMLElement>()
const { height } = useElementSize(body, undefined, { box: 'border-box' })

async function adopt({ target }: Event): Promise<void> {
  const page = (target as HTMLIFrameElement).contentDocument
  body.value = page?.body
  // The frame may load nothing, so it is handed the font.
  const font = await (await fetch(interUrl)).arrayBuffer()
  page?.fonts.add(new FontFace('Inter Variable', font, { weight: '100 900' }))
}

watch([() => props.html, body], async ([html, frameBody]) => {
  const style = frameBody?.ownerDocument.head.querySelector('style')
  if (!frameBody || !style) return
  const content = sanitise(html)
  const classes = [...content.querySelectorAll('[class]')].flatMap(({ classList }) => [
    ...classList,
  ])
  style.textContent = await styler().stylesFor(classes)
  if (isLight.value) frameBody.ownerDocument.documentElement.dataset.theme = 'light'
  frameBody.replaceChildren(content)
})
</script>

<template>
  <div
    class="frame p-3.5"
    :data-theme="isLight ? 'light' : undefined"
    :class="{ 'bg-white': isLight }"
  >
    <iframe
      title="HTML card"
      class="w-full"
      :sandbox="SANDBOX"
      :srcdoc="BLANK"
      :style="{ height: `${Math.min(Math.ceil(height), TALLEST_PX)}px`, minHeight: '1.25rem' }"
      @load="adopt"
    />
  </div>
</template>
