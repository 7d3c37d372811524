export { AlertDelivery } from './alert-delivery.js';
export type { DestinationProps } from './destination-props.js';
export type { InhibitionProps } from './inhibition-props.js';
export type { AlertDeliveryProps } from './props.js';
export type { SecretField } from './secret-field.js';
export type { CloudWatchAlarmsProps, SourceProps } from './source-props.js';
