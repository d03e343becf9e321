import { onScopeDispose, shallowRef, type Ref } from 'vue'
import type { Archive, OwnershipStatus } from '../background/archive'

export function useOwnership(archive: Archive): Readonly<Ref<OwnershipStatus>> {
  const ownership = shallowRef(archive.ownership())
  onScopeDispose(archive.onChange(() => (ownership.value = archive.ownership())))
  return ownership
}
