/** Characters that are invisible, or that reorder their neighbours, are spelled out. */
export const visibleText = (text: string): string =>
  text.replace(
    /(?![\n\t])[\p{Cc}\p{Cf}]/gu,
    (unseen) => `\\u{${unseen.codePointAt(0)?.toString(16)}}`,
  )
