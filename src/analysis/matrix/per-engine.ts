export { perEngine } from '../memo.ts';
