// A tool's result is written for a model to read. These keep its remarks from passing for data.
import { InputError } from '../util/errors'

const CUT = /^\[(?:Cut: \d+ |.*(?:These are the (?:newest|first) \d+|Time ran out before the end))/m
const SEARCHED = /^(?:\[It begins\]\n|".*" is not in the text)/
const NOTHING = /^The (?:file is empty|(?:file|page) has no text)\.$/
const LISTED_FILE = /^(.+)\t\d+ bytes\t\S+$/

export const isWholeText = (output: string): boolean => !CUT.test(output) && !SEARCHED.test(output)

export function refuseCut(step: string, output: string): void {
  if (CUT.test(output))
    throw new InputError(
      `The output of "${step}" was too long and was cut, so part of its data is missing. Have that step give less.`,
    )
}

/** Undefined where the result's own lines or JSON are the items. */
export function itemsOfTool(tool: string, output: string): string[] | undefined {
  if (NOTHING.test(output)) return []
  if (tool !== 'list_files' || output.startsWith('Allowed folders:')) return undefined
  const lines = output.split('\n')
  // A folder's listing begins with its path, and the matches of a pattern have their own.
  const folder = lines[0]?.includes('\t') ? '' : `${lines[0]}/`
  return lines.flatMap((line) => {
    const name = LISTED_FILE.exec(line)?.[1]
    return name === undefined ? [] : folder + name
  })
}
