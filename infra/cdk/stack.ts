import { CfnOutput, Duration, RemovalPolicy, Stack } from 'aws-cdk-lib';
import { AttributeType, BillingMode, Table } from 'aws-cdk-lib/aws-dynamodb';
import type { Construct } from 'constructs';
import { AlertDelivery } from './alert-delivery.js';
import { bundledFunction } from './bundled-function.js';
import type { AlertDeliveryProps } from './props.js';

interface StackProps extends AlertDeliveryProps {
  /** The path of a configuration file. */
  readonly config?: string;
  readonly withEvaluator?: boolean;
}

/** The stack that `cdk deploy` makes from this repository, with the example evaluator on request. */
export class AlertpostStack extends Stack {
  constructor(scope: Construct, id: string, { config, withEvaluator, ...props }: StackProps) {
    super(scope, id, { description: 'alertpost: ordered delivery of alert notifications' });
    const delivery = new AlertDelivery(this, 'Alerts', props);
    if (config !== undefined) delivery.addConfig(config);
    if (!withEvaluator) return;

    const removalPolicy = RemovalPolicy.DESTROY;
    const table = new Table(this, 'EvaluatorTable', {
      partitionKey: { name: 'pk', type: AttributeType.STRING },
      sortKey: { name: 'sk', type: AttributeType.STRING },
      timeToLiveAttribute: 'expiresAt',
      billingMode: BillingMode.PAY_PER_REQUEST,
      pointInTimeRecoverySpecification: { pointInTimeRecoveryEnabled: true },
      removalPolicy,
    });
    const evaluator = bundledFunction(this, 'Evaluator', {
      bundle: 'evaluate',
      logs: { removalPolicy },
      environment: { EVALUATOR_TABLE: table.tableName },
      timeout: Duration.seconds(50),
    });
    table.grant(evaluator, 'dynamodb:GetItem', 'dynamodb:PutItem');
    delivery.connect(evaluator);
    new CfnOutput(this, 'EvaluatorName', { value: evaluator.functionName });
  }
}
