// PLACEHOLDER
import { Hono } from 'hono'
import type { HostContext } from '../context'

/** Mounted at `/api`. */
export const toolRoutes: (context: HostContext) => Hono = () => new Hono()
