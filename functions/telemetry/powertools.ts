import { Logger } from '@aws-lambda-powertools/logger';
import { Metrics } from '@aws-lambda-powertools/metrics';
import { METRIC_NAMESPACE, METRIC_UNITS, metricDimensions } from '../contract/metrics.js';
import type { Telemetry } from './telemetry.js';

/** Structured logs and embedded-format metrics, on standard output. */
export function powertoolsTelemetry(queueUrl: string): Telemetry {
  const { service, indicator } = metricDimensions(queueUrl.slice(queueUrl.lastIndexOf('/') + 1));
  const metrics = new Metrics({
    namespace: METRIC_NAMESPACE,
    serviceName: service,
    defaultDimensions: { indicator },
  });
  return {
    logger: new Logger({ serviceName: 'alertpost' }),
    metric: (name, value) => void metrics.addMetric(name, METRIC_UNITS[name], value),
    flush: () => void (metrics.hasStoredMetrics() && metrics.publishStoredMetrics()),
  };
}
