/** Shows its TeX as written until KaTeX has loaded, which happens only for a reply with maths. */
class MathsElement extends HTMLElement {
  async connectedCallback(): Promise<void> {
    const [katex] = await Promise.all([import('katex'), import('katex/dist/katex.min.css')])
    if (!this.isConnected || this.childElementCount > 0) return
    const displayMode = this.hasAttribute('display')
    const options = { displayMode, throwOnError: false, errorColor: 'inherit', maxSize: 20 }
    katex.default.render(this.textContent, this, { ...options, strict: false })
  }
}

customElements.define('zod-maths', MathsElement)
