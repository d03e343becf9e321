import { ref } from 'vue'

/** Counts backups, restores and imports, after which the disk space has to be measured again. */
export const spaceChanges = ref(0)
