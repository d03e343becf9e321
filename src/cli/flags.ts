import { Option, type Command } from 'commander'
import { InputError } from '@core/util/errors'
import { plainKey } from '@core/transfer/fields'
import type { Key, TaskSpec } from '@core/transfer/task-options'
import { parseCount, parseRounds, within } from '@core/transfer/values'

export const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value]

/** An option's parser, for a whole number above zero. */
export const countFor =
  (flag: string, most = Infinity) =>
  (text: string): number =>
    within(flag, () => {
      if (parseCount(text) > most) throw new InputError(`the most is ${most}.`)
      return parseCount(text)
    })

export const roundsFlag = (text: string): number => within('--rounds', () => parseRounds(text))

export function addKeys(command: Command, groups: Record<string, Record<string, Key>>): Command {
  for (const [group, keys] of Object.entries(groups)) {
    for (const [key, { takes, repeats, help }] of Object.entries(keys)) {
      const flags = takes ? `--${key} <${takes}>` : `--${key}`
      const option = new Option(flags, repeats ? `${help} (repeatable)` : help)
      command.addOption((repeats ? option.argParser(collect) : option).helpGroup(`${group}:`))
    }
  }
  return command
}

/** Commander gives flags in camel case. */
export const specOf = (options: object): TaskSpec =>
  Object.fromEntries(Object.entries(options).map(([name, value]) => [plainKey(name), value]))
