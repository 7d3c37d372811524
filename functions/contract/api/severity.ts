/** The most severe first. */
export const SEVERITIES = ['critical', 'error', 'warning', 'info'] as const;

export type Severity = (typeof SEVERITIES)[number];

/** What alert sources call the lesser ones. */
const NAMES: [Severity, RegExp][] = [
  ['error', /^(error|err|high|major|(p|sev)[ -]?2)$/],
  ['warning', /^(warning|warn|medium|moderate|average|minor|ticket|(p|sev)[ -]?3)$/],
  ['info', /^(info|information(al)?|notice|low|debug|none|(p|sev)[ -]?[45])$/],
];

/** An unknown one is critical: a page too many is better than one too few. */
export function severityOf(value: unknown): Severity {
  const name = typeof value === 'string' ? value.trim().toLowerCase() : '';
  return NAMES.find(([, names]) => names.test(name))?.[0] ?? 'critical';
}

/** What these labels give as the severity, under that name in any letter case. */
export function severityIn(labels: Record<string, string> = {}): string | undefined {
  const name = Object.keys(labels).find((one) => one.trim().toLowerCase() === 'severity');
  return labels.severity || (name && labels[name]) || undefined;
}

export function isWorse(severity: Severity, than: Severity): boolean {
  return SEVERITIES.indexOf(severity) < SEVERITIES.indexOf(than);
}
