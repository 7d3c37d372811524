import { parse } from '../contract/api/parse.js';
import { type Alert, alertSchema, groupSchema, inGroup, updateOf } from './alertmanager.js';
import { type Format, readEach, someText, someTexts } from './format.js';

/** A real group's key is made of matchers in braces. That of a test is its receiver, fingerprint and time. */
const TEST_KEY = /^(?!\{).*-[\da-f]{16}-\d{10}$/;
const PROBLEMS = new Map([
  ['DatasourceNoData', 'No data'],
  ['DatasourceError', 'Query failed'],
]);

// https://grafana.com/docs/grafana/latest/alerting/configure-notifications/manage-contact-points/integrations/webhook-notifier/
export const payloadSchema = groupSchema.transform((group) => ({
  ...group,
  isTestGroup: TEST_KEY.test(group.groupKey),
}));
const schema = alertSchema.extend({
  values: someTexts,
  valueString: someText,
  dashboardURL: someText,
  panelURL: someText,
  silenceURL: someText,
  imageURL: someText,
});

function isTest({ labels }: Alert): boolean {
  return labels.alertname === 'TestAlert' && labels.instance === 'Grafana';
}

/** Whether Grafana made the alert itself, as a test or because a rule's query gave nothing. */
export function isGrafanasOwn(alert: Alert): boolean {
  return isTest(alert) || PROBLEMS.has(alert.labels.alertname ?? '');
}

export const grafana: Format<'grafana'> = (payload, source, receivedAt) => {
  const group = parse(payloadSchema, payload, 'invalid_input', 'Grafana payload');
  const { alerts, externalURL, isTestGroup } = group;
  const absolute = (url: string): string => (url && URL.parse(url, externalURL)?.href) || url;
  const reading = readEach(alerts, (input) => {
    const alert = parse(schema, input, 'invalid_input', 'alert');
    const { alertname = '', rulename } = alert.labels;
    const problem = PROBLEMS.get(alertname);
    const values = Object.entries(alert.values).map((pair) => pair.join('='));
    return updateOf(alert, source, receivedAt, {
      // A test never resolves, so it must open nothing.
      state: isTestGroup || isTest(alert) ? 'INSUFFICIENT_DATA' : undefined,
      name: problem && (rulename ? `${problem} for ${rulename}` : problem),
      link: absolute(alert.generatorURL) || externalURL,
      extras: {
        Values: values.join(', '),
        Dashboard: absolute(alert.panelURL || alert.dashboardURL),
        Image: absolute(alert.imageURL),
        Silence: alert.status === 'firing' ? absolute(alert.silenceURL) : undefined,
        // It may be long, and a receiver cuts a body at its end.
        Series: alert.valueString,
      },
    });
  });
  return inGroup(reading, group, source, receivedAt);
};
