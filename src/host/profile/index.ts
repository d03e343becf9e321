export { connect, type Connection } from './connect'
export { defaultHome } from './home'
