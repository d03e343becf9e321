import { onScopeDispose, shallowRef, type Ref } from 'vue'
import type { OwnershipStatus } from '../background/archive'
import { useServices } from '../state/services'

export function useOwnership(): Readonly<Ref<OwnershipStatus>> {
  const { archive } = useServices()
  const ownership = shallowRef(archive.ownership())
  onScopeDispose(archive.onChange(() => (ownership.value = archive.ownership())))
  return ownership
}
