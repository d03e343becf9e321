// Lays a harness out in layers: each step comes one layer after the last step that it needs.
import { needsOf } from '@core/harness/check'
import type { HarnessStep } from '@core/schema'

const MIN_NODE_WIDTH = 104
const MAX_NODE_WIDTH = 232
/** With less room for each layer, the graph runs downwards. */
const MIN_WIDTH_ACROSS = 140
const LAYER_GAP = 28
const NODE_GAP = 12
/** What an edge takes of a layer that it only passes through. */
const LANE = 2

interface GraphLayout {
  width: number
  height: number
  nodeWidth: number
  /** By the step's index. */
  nodes: { left: number; top: number }[]
  edges: { from: number; to: number; path: string }[]
}

/** A step, or a lane for the edges from that step. */
interface Slot {
  step: number
  isLane: boolean
  /** The middle of it, across the graph's direction. */
  centre: number
}

export function layOut(steps: HarnessStep[], room: number, nodeHeight: number): GraphLayout {
  const { depths, needs } = layersOf(steps)
  const depthOf = (step: number): number => depths[step] ?? 0
  const links = needs.flatMap((sources, to) => sources.map((from) => ({ from, to })))
  const layers = Array.from({ length: Math.max(0, ...depths) + 1 }, (_, depth): Slot[] =>
    steps.flatMap((_, step) => {
      const isLane =
        depthOf(step) < depth && links.some(({ from, to }) => from === step && depthOf(to) > depth)
      return isLane || depthOf(step) === depth ? { step, isLane, centre: 0 } : []
    }),
  )

  const widthAcross = (room + LAYER_GAP) / layers.length - LAYER_GAP
  const isAcross = widthAcross >= MIN_WIDTH_ACROSS
  const widthDown = Math.min(
    ...layers.map((slots) => {
      const lanes = slots.filter(({ isLane }) => isLane).length
      return (room - lanes * LANE - (slots.length - 1) * NODE_GAP) / (slots.length - lanes)
    }),
  )
  const fitting = Math.floor(isAcross ? widthAcross : widthDown)
  const nodeWidth = Math.max(MIN_NODE_WIDTH, Math.min(MAX_NODE_WIDTH, fitting))
  const [along, across] = isAcross ? [nodeWidth, nodeHeight] : [nodeHeight, nodeWidth]
  const breadth = spread(layers, needs, across)
  const length = layers.length * (along + LAYER_GAP) - LAYER_GAP

  const startOf = (depth: number): number => depth * (along + LAYER_GAP)
  const centreOf = (step: number, depth: number): number =>
    layers[depth]?.find((slot) => slot.step === step)?.centre ?? 0
  const point = (a: number, b: number): string => (isAcross ? `${a} ${b}` : `${b} ${a}`)

  function pathOf(from: number, to: number): string {
    let last = centreOf(from, depthOf(from))
    let path = `M${point(startOf(depthOf(from)) + along, last)}`
    for (let depth = depthOf(from) + 1; depth <= depthOf(to); depth++) {
      const isEnd = depth === depthOf(to)
      const [start, next] = [startOf(depth), centreOf(isEnd ? to : from, depth)]
      const bend = start - LAYER_GAP / 2
      path += `C${point(bend, last)} ${point(bend, next)} ${point(start, next)}`
      if (!isEnd) path += `L${point(start + along, next)}`
      last = next
    }
    return path
  }

  return {
    nodeWidth,
    width: isAcross ? length : breadth,
    height: isAcross ? breadth : length,
    nodes: depths.map((depth, step) => {
      const [start, side] = [startOf(depth), centreOf(step, depth) - across / 2]
      return isAcross ? { left: start, top: side } : { left: side, top: start }
    }),
    edges: links.map(({ from, to }) => ({ from, to, path: pathOf(from, to) })),
  }
}

/** A draft may hold a cycle, or name a step that is gone. Those needs are left out. */
function layersOf(steps: HarnessStep[]): { depths: number[]; needs: number[][] } {
  const depths = new Map<number, number>()
  const needs: number[][] = []
  function visit(index: number): void {
    if (needs[index]) return
    needs[index] = []
    const named = needsOf(steps, index).map((name) => steps.findIndex((step) => step.name === name))
    for (const source of named) if (source >= 0) visit(source)
    const placed = [...new Set(named)].filter((source) => depths.has(source))
    needs[index] = placed
    depths.set(index, Math.max(-1, ...placed.map((source) => depths.get(source) ?? 0)) + 1)
  }
  steps.forEach((_, index) => visit(index))
  return { needs, depths: steps.map((_, index) => depths.get(index) ?? 0) }
}

/** Places each slot near those that lead to it, so that few edges cross. Returns the breadth. */
function spread(layers: Slot[][], needs: number[][], nodeSize: number): number {
  const sizeOf = ({ isLane }: Slot): number => (isLane ? LANE : nodeSize)
  const breadthOf = (slots: Slot[]): number =>
    slots.reduce((sum, slot) => sum + sizeOf(slot) + NODE_GAP, -NODE_GAP)
  const breadth = Math.max(0, ...layers.map(breadthOf))
  for (const [depth, slots] of layers.entries()) {
    const pull = ({ step, isLane }: Slot): number => {
      const sources = isLane ? [step] : (needs[step] ?? [])
      const before = layers[depth - 1]?.filter((slot) => sources.includes(slot.step)) ?? []
      return before.reduce((sum, { centre }) => sum + centre / before.length, 0)
    }
    slots.sort((a, b) => pull(a) - pull(b) || Number(a.isLane) - Number(b.isLane))
    let edge = (breadth - breadthOf(slots)) / 2
    for (const slot of slots) {
      slot.centre = edge + sizeOf(slot) / 2
      edge += sizeOf(slot) + NODE_GAP
    }
  }
  return breadth
}
