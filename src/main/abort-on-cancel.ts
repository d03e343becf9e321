/** The same response, but a reader that gives up on its body also aborts the work behind it. */
export function abortOnCancel(response: Response, controller: AbortController): Response {
  if (!response.body) return response
  const { readable, writable } = new TransformStream()
  response.body.pipeTo(writable).catch(() => controller.abort())
  return new Response(readable, response)
}
