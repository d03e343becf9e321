import { onScopeDispose, shallowRef, type Ref } from 'vue'
import type { Standing } from '../background/archive'
import { useWorld } from '../state/world'

export function useStanding(): Readonly<Ref<Standing>> {
  const { archive } = useWorld()
  const standing = shallowRef(archive.standing())
  onScopeDispose(archive.onChange(() => (standing.value = archive.standing())))
  return standing
}
