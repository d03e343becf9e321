const ALPHABET = '0123456789abcdefghjkmnpqrstvwxyz'

/** 60 random bits, short enough to type after a command. */
export function newId(): string {
  const bytes = crypto.getRandomValues(new Uint8Array(12))
  return Array.from(bytes, (byte) => ALPHABET[byte % ALPHABET.length]).join('')
}
