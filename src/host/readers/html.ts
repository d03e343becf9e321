import { convert, type FormatCallback } from 'html-to-text'

const NEVER_READ = ['script', 'style', 'noscript', 'template', 'svg', 'img', 'title']
const HEADINGS = ['h1', 'h2', 'h3', 'h4', 'h5', 'h6']

export interface HtmlReading {
  /** Gives each link's address after its text, resolved against this one. */
  linksFrom?: URL
  /** Selectors of what to leave out. */
  skip?: string[]
}

const cell: FormatCallback = (element, walk, builder) => {
  walk(element.children, builder)
  builder.addInline(' | ')
}

/** The words of some HTML, with a line for each row of a table. */
export function htmlText(html: string, { linksFrom, skip = [] }: HtmlReading = {}): string {
  const pathRewrite = (href: string): string =>
    URL.canParse(href, linksFrom) && !href.startsWith('#') ? new URL(href, linksFrom).href : href
  // A paragraph that opens a cell, as in every Word table, would break up its row.
  const flat = html.replace(/(<t[dh](?: [^<>]*)?>)<p>/g, '$1').replace(/<\/p>(<\/t[dh]>)/g, '$1')
  const text = convert(flat, {
    wordwrap: false,
    // By default it cuts a long text in silence. The limits of the job apply instead.
    limits: { maxDepth: 200, maxInputLength: Infinity },
    formatters: { cell },
    selectors: [
      ...[...NEVER_READ, ...skip].map((selector) => ({ selector, format: 'skip' })),
      ...HEADINGS.map((selector) => ({ selector, options: { uppercase: false } })),
      {
        selector: 'a',
        options: { ignoreHref: !linksFrom, hideLinkHrefIfSameAsText: true, pathRewrite },
      },
      { selector: 'tr', format: 'block', options: { leadingLineBreaks: 1, trailingLineBreaks: 1 } },
      { selector: 'td', format: 'cell' },
      { selector: 'th', format: 'cell' },
    ],
  })
  return text.replace(/ \|$/gm, '').trim()
}
