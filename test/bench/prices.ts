/** List prices in us-east-1, in dollars. */
const PRICE = {
  sqsRequest: 0.5e-6,
  writeUnit: 0.625e-6,
  readUnit: 0.125e-6,
  invocation: 0.2e-6,
  gbSecond: 0.0000133334,
  logByte: 0.5 / 2 ** 30,
  httpRequest: 1e-6,
  metricMonth: 0.3,
  alarmMetricMonth: 0.1,
  dashboardMonth: 3,
  keyMonth: 1,
};

/** What emulators cannot tell: an invocation's length on AWS, and the lines that Lambda itself logs for it. */
const INVOCATION = { seconds: 0.1, logBytes: 350 };
/** The intake has 1,024 MB, and the gateway logs a line for each request. */
const INTAKE = { gb: 1, accessLogBytes: 150, alarmMetrics: 6 };
const MONTH_SECONDS = 30 * 86_400;

export interface Usage {
  sqsRequests: number;
  writeUnits: number;
  indexUnits: number;
  readUnits: number;
  invocations: number;
  logBytes: number;
}

/** `gb` is the mean memory of the invocations. */
export function dollars(usage: Usage, gb = 0.5): Record<string, number> {
  return {
    SQS: usage.sqsRequests * PRICE.sqsRequest,
    DynamoDB: (usage.writeUnits + usage.indexUnits) * PRICE.writeUnit + usage.readUnits * PRICE.readUnit,
    Lambda: usage.invocations * (PRICE.invocation + INVOCATION.seconds * gb * PRICE.gbSecond),
    logs: (usage.logBytes + usage.invocations * INVOCATION.logBytes) * PRICE.logByte,
  };
}

/** What HTTP requests cost before the intake has read or queued anything. */
export function intakeDollars(requests: number): Record<string, number> {
  const logBytes = requests * INTAKE.accessLogBytes;
  const none = { sqsRequests: 0, writeUnits: 0, indexUnits: 0, readUnits: 0 };
  const { Lambda, logs } = dollars({ ...none, invocations: requests, logBytes }, INTAKE.gb);
  return {
    'API Gateway': requests * PRICE.httpRequest,
    "the intake's Lambda": Lambda,
    "the intake's logs": logs,
  };
}

/** What a month with the intake and with traffic adds in CloudWatch, if so many metrics are written in a mean hour. */
export function monitoringMonth(metrics: number): Record<string, number> {
  return {
    "the intake's alarms": INTAKE.alarmMetrics * PRICE.alarmMetricMonth,
    metrics: metrics * PRICE.metricMonth,
  };
}

export function total(parts: Record<string, number>): number {
  return Object.values(parts).reduce((sum, part) => sum + part, 0);
}

/** A month of the default stack with no traffic, worked out and not measured. */
export function idleMonth(): Record<string, number> {
  const runs = MONTH_SECONDS / 300;
  const recover = {
    sqsRequests: 0,
    writeUnits: 0,
    indexUnits: 0,
    readUnits: 3 * runs,
    invocations: runs,
    logBytes: 0,
  };
  return {
    'five long polls of 20 s on each of two queues': 10 * (MONTH_SECONDS / 20) * PRICE.sqsRequest,
    'recover, every 5 minutes': total(dollars(recover)),
    'alarms on ten metrics': 10 * PRICE.alarmMetricMonth,
    "the topic's KMS key, in its first year": PRICE.keyMonth,
    'the dashboard': PRICE.dashboardMonth,
  };
}
