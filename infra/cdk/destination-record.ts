import { type Stack, Token } from 'aws-cdk-lib';
import type { ISecret } from 'aws-cdk-lib/aws-secretsmanager';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import type { DestinationRecord } from '../../functions/contract/api/destination.js';
import { FieldsError, type Path } from '../../functions/contract/api/parse.js';
import { declaredDestination } from '../config/destination.js';
import type { DestinationProps } from './destination-props.js';
import { EXPECTED_SECRET, secretIn } from './secret-field.js';

/** Checks a destination's props. It gives what `provision` is to store, and what `deliver` must then reach. */
export function toRecord(
  id: string,
  props: DestinationProps,
  stack: Stack,
): { record: DestinationRecord; secrets: ISecret[]; topic?: ITopic } {
  const refuse = (path: Path, text: string): never => {
    throw new FieldsError('invalid_destination', `destination "${id}"`, [{ path, text }]);
  };
  const { topicArn: topic } = props;
  const topicArn = topic && (topic.topicArn ?? refuse(['topicArn'], 'expected an ITopic'));
  const secrets: ISecret[] = [];
  const record = declaredDestination(
    id,
    { ...props, topicArn },
    {
      isLate: Token.isUnresolved,
      secretAt(path, value) {
        const { secret, reference } = secretIn(value, stack) ?? refuse(path, EXPECTED_SECRET);
        secrets.push(secret);
        return reference;
      },
    },
  );
  return { record, secrets, topic };
}
