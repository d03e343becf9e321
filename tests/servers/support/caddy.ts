import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { startProgram } from '../../support/program'

/** HTTPS in front of a loopback port. Its certificate authority stays in its own temporary folder. */
export async function startCaddy(targetPort: number) {
  const caddy = await startProgram('caddy', (port, folder) => {
    const file = join(folder, 'Caddyfile')
    writeFileSync(
      file,
      `{
        admin off
        skip_install_trust
        auto_https disable_redirects
        ocsp_stapling off
        storage file_system ${folder}/data
      }
      https://localhost:${port} {
        bind 127.0.0.1
        tls internal
        reverse_proxy 127.0.0.1:${targetPort}
      }`,
    )
    return { args: ['run', '--config', file] }
  })
  return { ...caddy, url: `https://localhost:${caddy.port}` }
}
