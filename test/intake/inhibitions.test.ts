import { expect, it } from 'vitest';
import { inStack } from '../simulation/stack.js';
import { eventually } from '../support/local.js';
import { openPrometheus, posted } from './leases.js';
import { isAlertmanagerSkipped, startAlertmanager } from './real-alertmanager.js';

/** As `[when, hold, equal]`. */
const RULES = [
  ['severity="critical"', 'severity="warning"', ['node']],
  ['severity="critical"', 'severity=~"warning|info"', ['alertname', 'node']],
  ['alertname="A"', 'severity!="critical"', ['node', 'env']],
  ['alertname="A"', 'alertname=~".+"', ['env']],
  ['severity="warning"', 'severity="warning"', []],
  ['node=""', 'env!="dev"', []],
  ['env=~"d.*"', 'node!~"n1"', ['severity']],
  ['alertname="A",severity="critical"', 'alertname="B"', ['missing']],
];

/** An uneven part of all combinations, so that some symptoms have a cause and some have none. */
const ALERTS = ['A', 'B']
  .flatMap((alertname) => ['critical', 'warning', 'info'].map((severity) => ({ alertname, severity })))
  .flatMap((labels) => [labels, { ...labels, node: 'n1' }, { ...labels, node: 'n2' }])
  .flatMap((labels) => [labels, { ...labels, env: 'dev' }, { ...labels, env: 'prod' }])
  .filter((_, index) => (index * index + index) % 7 < 2)
  .map((labels, index) => ({ ...labels, instance: `i${index}` }));

async function inhibitedByAlertmanager([when, hold, equal]) {
  const address = await startAlertmanager(() => ({
    'config.yml': JSON.stringify({
      route: { receiver: 'none' },
      receivers: [{ name: 'none' }],
      inhibit_rules: [{ source_matchers: [when], target_matchers: [hold], equal }],
    }),
  }));
  const url = `http://${address}/api/v2/alerts`;
  const body = JSON.stringify(ALERTS.map((labels) => ({ labels })));
  await fetch(url, { method: 'POST', headers: { 'content-type': 'application/json' }, body });
  return async () =>
    (await (await fetch(url)).json())
      .flatMap(({ labels, status }) => (status.inhibitedBy.length > 0 ? labels.instance : []))
      .sort();
}

it.skipIf(isAlertmanagerSkipped).each(RULES)(
  'holds what the real Alertmanager inhibits, with %s over %s and equal %j',
  async (when, hold, equal) => {
    const ours = await inStack(1, {}, async (stack) => {
      const { post } = await openPrometheus(stack);
      await stack.admin.putInhibition({
        id: 'i',
        when: { matchers: [when] },
        hold: { matchers: [hold] },
        equal,
      });
      await post(ALERTS.map(posted)).then(() => stack.pass(60));
      const told = stack.posts.map(({ payload }) => payload.labels.instance);
      return ALERTS.flatMap(({ instance }) => (told.includes(instance) ? [] : instance)).sort();
    });
    const theirs = await inhibitedByAlertmanager([when, hold, equal]);
    await eventually(async () => expect(ours).toEqual(await theirs()));
  },
);
