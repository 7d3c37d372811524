// Each is what the operator saves, with what the checker takes it to mean.

export const ALL = { match: {}, fits: () => true };
export const NODE_DOWN = {
  match: { alertId: 'Node' },
  fits: ({ alert }) => alert.labels.alertname === 'Node',
};
export const CRITICAL = { match: { severity: 'critical' }, fits: ({ severity }) => severity === 'critical' };
export const MILD = {
  match: { severity: ['error', 'warning'] },
  fits: ({ severity }) => severity !== 'critical',
};
export const OF_DB = { match: { labels: { team: 'd*' } }, fits: ({ alert }) => alert.labels.team === 'db' };
export const NOT_NODE = {
  match: { matchers: ['alertname!="Node"'] },
  fits: ({ alert }) => alert.labels.alertname !== 'Node',
};
export const FIRST_NODE = {
  match: { matchers: ['node=~"n1|n9"'] },
  fits: ({ alert }) => alert.labels.node === 'n1',
};

export const MATCHES = [ALL, NODE_DOWN, CRITICAL, MILD, OF_DB, NOT_NODE, FIRST_NODE];

/** As Alertmanager's API takes them. */
export const SILENCES = [
  { ...NODE_DOWN, match: [{ name: 'alertname', value: 'Node', isRegex: false }] },
  { ...NOT_NODE, match: [{ name: 'alertname', value: 'Node', isRegex: false, isEqual: false }] },
  { ...FIRST_NODE, match: [{ name: 'node', value: 'n1|n9', isRegex: true }] },
];
