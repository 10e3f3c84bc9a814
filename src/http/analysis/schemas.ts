export * from './schemas/access.ts';
export { Operation, Scope } from './schemas/common.ts';
export * from './schemas/matrix.ts';
export * from './schemas/policy.ts';
export * from './schemas/review.ts';
