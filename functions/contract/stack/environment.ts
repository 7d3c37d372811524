import { AlertpostError } from '../api/errors.js';
import { parseSettings, type Settings } from '../api/settings.js';

/** The variable that names each resource. */
export const VARIABLES = {
  queueUrl: 'ALERTPOST_QUEUE_URL',
  deadLetterQueueUrl: 'ALERTPOST_DEAD_LETTER_QUEUE_URL',
  timerQueueUrl: 'ALERTPOST_TIMER_QUEUE_URL',
  stateTable: 'ALERTPOST_STATE_TABLE',
  healthTable: 'ALERTPOST_HEALTH_TABLE',
  destinationsTable: 'ALERTPOST_DESTINATIONS_TABLE',
  topicArn: 'ALERTPOST_TOPIC_ARN',
} as const;

export const ADMIN_RESOURCES = [
  'queueUrl',
  'deadLetterQueueUrl',
  'stateTable',
  'healthTable',
  'destinationsTable',
] as const;

export const INTAKE_RESOURCES = ['queueUrl', 'stateTable', 'healthTable', 'destinationsTable'] as const;

export const PROVISION_RESOURCES = ['queueUrl', 'stateTable', 'healthTable', 'destinationsTable'] as const;

/** Only people and their senders read it. */
export const INTAKE_URL_VARIABLE = 'ALERTPOST_INTAKE_URL';
/** Set by the embedded stack, for the doctor. */
export const EMBEDDED_VARIABLE = 'ALERTPOST_EMBEDDED';
/** The settings and `maxConcurrency`, as JSON. */
export const SETTINGS_VARIABLE = 'ALERTPOST_SETTINGS';

export type Resources = Record<keyof typeof VARIABLES, string>;
export type Environment = Record<string, string | undefined>;

/** What the Lambdas are told. */
export interface StackConfig extends Resources {
  settings: Settings;
  maxConcurrency: number;
}

/** Takes each named resource from `options`, or else from its variable. */
export function readResources<Name extends keyof Resources>(
  names: readonly Name[],
  env: Environment,
  options: Partial<Record<Name, string>> = {},
): Pick<Resources, Name> {
  const entries = names.map((name) => {
    const value = options[name] ?? env[VARIABLES[name]];
    if (value) return [name, value];
    throw new AlertpostError(
      'not_configured',
      `${VARIABLES[name]} is not set. Set it from the stack's outputs, pass the option ${name}, or let the construct set it`,
    );
  });
  return Object.fromEntries(entries);
}

export function readStackConfig(env: Environment): StackConfig {
  const { maxConcurrency, ...settings } = JSON.parse(env[SETTINGS_VARIABLE] ?? '{}');
  return {
    ...readResources(Object.keys(VARIABLES) as (keyof Resources)[], env),
    settings: parseSettings(settings),
    maxConcurrency,
  };
}

export function toVariables(resources: Partial<Resources>): Record<string, string> {
  return Object.fromEntries(
    Object.entries(resources).map(([name, value]) => [VARIABLES[name as keyof Resources], value]),
  );
}

/** What the key of a stack output contains, such as `AlertpostQueueUrl`. LocalStack returns no output's description. */
export function outputName(name: keyof Resources | 'intakeUrl' | 'declarations'): string {
  return `Alertpost${name.charAt(0).toUpperCase()}${name.slice(1)}`;
}

/** With this CDK context, what is declared is also an output. */
export const OUTPUT_DECLARATIONS = 'alertpost:outputDeclarations';
