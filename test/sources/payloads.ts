/** Payloads in the shapes that the senders document. Times are epoch milliseconds. */
const iso = (time) => new Date(time).toISOString();

export const T0 = Date.UTC(2026, 11, 25, 9, 30);

export function alert({ host = 'web-1', start = T0, end, ...rest } = {}) {
  return {
    status: end === undefined ? 'firing' : 'resolved',
    labels: { alertname: 'DiskFull', instance: host, severity: 'warn', device: '/dev/sda' },
    annotations: {
      summary: `Disk full on ${host}`,
      description: '97% is used',
      runbook_url: 'https://wiki.example.com/disk',
    },
    startsAt: iso(start),
    endsAt: end === undefined ? '0001-01-01T00:00:00Z' : iso(end),
    generatorURL: 'https://prometheus.example.com/graph?g0.expr=disk',
    fingerprint: `f-${host}`,
    ...rest,
  };
}

export function group(alerts, rest = {}) {
  const status = alerts.some((one) => one?.status === 'firing') ? 'firing' : 'resolved';
  return {
    version: '4',
    receiver: 'ops',
    status,
    alerts,
    groupKey: '{}:{}',
    externalURL: 'https://alerts.example.com/',
    truncatedAlerts: 0,
    ...rest,
  };
}

export const alarmArn = (name) => `arn:aws:cloudwatch:eu-west-1:111122223333:alarm:${name}`;
const cloudWatchTime = (time) => iso(time).replace('Z', '+0000');

export function bridgeEvent(value, time = T0, { name = 'api errors', state, ...detail } = {}) {
  const metric = { namespace: 'AWS/Lambda', name: 'Errors', dimensions: { FunctionName: 'api' } };
  return {
    source: 'aws.cloudwatch',
    'detail-type': 'CloudWatch Alarm State Change',
    resources: [alarmArn(name)],
    detail: {
      alarmName: name,
      state: { value, reason: 'Threshold crossed', timestamp: cloudWatchTime(time), ...state },
      configuration: {
        description: 'The API fails',
        metrics: [{ expression: 'm1' }, { metricStat: { metric } }],
      },
      ...detail,
    },
  };
}

export const TOPIC = 'arn:aws:sns:eu-west-1:111122223333:alarms';

export function snsEvent(NewStateValue, time = T0, rest = {}) {
  const Trigger = {
    Namespace: 'AWS/Lambda',
    MetricName: 'Errors',
    Dimensions: [{ name: 'FunctionName', value: 'api' }],
  };
  const message = {
    AlarmName: 'api errors',
    AlarmArn: alarmArn('api errors'),
    AlarmDescription: 'The API fails',
    AWSAccountId: '111122223333',
    NewStateValue,
    NewStateReason: 'Threshold crossed',
    StateChangeTime: cloudWatchTime(time),
    Region: 'EU (Ireland)',
    Trigger,
    ...rest,
  };
  return {
    Records: [{ EventSource: 'aws:sns', Sns: { TopicArn: TOPIC, Message: JSON.stringify(message) } }],
  };
}
