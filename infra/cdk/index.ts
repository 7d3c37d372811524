export { AlertDelivery } from './alert-delivery.js';
export type { DestinationProps, SecretField } from './destination-props.js';
export type { AlertDeliveryProps } from './props.js';
