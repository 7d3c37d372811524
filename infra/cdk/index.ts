export { AlertDelivery } from './alert-delivery.js';
export type { DestinationProps, SecretField } from './declared-destinations.js';
export type { AlertDeliveryProps } from './props.js';
