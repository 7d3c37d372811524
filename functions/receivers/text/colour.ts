import type { State } from '../../contract/api/job.js';
import type { Severity } from '../../contract/api/severity.js';

export interface Coloured {
  state: State;
  severity: Severity;
}

interface Colour {
  hex: string;
  /** For a chat whose messages have no colour of their own. */
  dot: string;
  /** An Adaptive Card has only a few, by name. */
  card: string;
}

const COLOURS: Record<Severity | Exclude<State, 'ALERT'>, Colour> = {
  critical: { hex: '#d92d20', dot: '🔴', card: 'Attention' },
  error: { hex: '#f2711c', dot: '🟠', card: 'Attention' },
  warning: { hex: '#fac515', dot: '🟡', card: 'Warning' },
  info: { hex: '#2e90fa', dot: '🔵', card: 'Accent' },
  OK: { hex: '#12b76a', dot: '🟢', card: 'Good' },
  INSUFFICIENT_DATA: { hex: '#667085', dot: '⚪', card: 'Default' },
};

export function colourOf({ state, severity }: Coloured): Colour {
  return COLOURS[state === 'ALERT' ? severity : state];
}
