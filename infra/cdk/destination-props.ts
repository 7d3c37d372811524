import type { ITopic } from 'aws-cdk-lib/aws-sns';
import type * as z from 'zod';
import type { AnyReceiver } from '../../functions/receivers/destination.js';
import type { Receiver } from '../../functions/receivers/receiver.js';
import type { SecretField } from './secret-field.js';

type Prop<Value, Secrecy> = Secrecy extends 'always'
  ? SecretField
  : Secrecy extends 'perhaps'
    ? SecretField | Value
    : Value;

/** Each service's fields, with a secret in the place of each value that is one. */
type PropsOf<Each> =
  Each extends Receiver<infer Schema, infer Secrets>
    ? {
        [Field in keyof z.input<Schema>]: Prop<
          z.input<Schema>[Field],
          Field extends keyof Secrets ? Secrets[Field] : undefined
        >;
      }
    : never;

type FieldOf<Each> = Each extends unknown ? keyof Each : never;
type ValueOf<Each, Field> = Each extends unknown ? (Field extends keyof Each ? Each[Field] : never) : never;
type Each = PropsOf<AnyReceiver>;
type ServiceProps = {
  readonly [Field in Exclude<
    FieldOf<Each>,
    'id' | 'service' | 'headers' | 'queryParams' | 'topicArn'
  >]?: ValueOf<Each, Field>;
};

/** The fields of a `Destination`. A URL, a key or a token is a Secrets Manager secret, and not text. */
export interface DestinationProps extends ServiceProps {
  /** Such as `slack`, `pagerduty` or `generic`. It decides which other props there may be. */
  readonly service: string;
  /** Only `Content-Type`, `Accept` and `User-Agent` may be plain text. */
  readonly headers?: Record<string, SecretField | string>;
  readonly queryParams?: Record<string, SecretField>;
  /** A Handlebars template. It appears in the stack's template, so keep keys out of it. */
  readonly body?: string;
  /** PEM certificates to trust in place of the usual ones. */
  readonly ca?: string;
  /** For `sns`. The delivery function is granted publishing to it. */
  readonly topicArn?: ITopic;
}
