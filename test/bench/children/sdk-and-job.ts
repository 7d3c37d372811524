export { jobSchema } from '../../../functions/contract/job.js';
export { default } from './sdk-only.js';
