import { lint } from '../../../src/analysis/lint/lint.ts';
import { compile } from '../../../src/engine/compile.ts';
import { configMap, load, yaml } from '../../policy/samples.ts';

export const lintFiles = (files, options = {}) => lint(compile(load(files, { builtins: true }), options));

/** Lints lines as policy.csv, beside the keys of argocd-rbac-cm and of argocd-cm, and other files. */
export function lintLines(lines, { rbac = {}, cm = {}, files = {}, options = {} } = {}) {
  const settings = { 'rbac.yaml': yaml(configMap(rbac)), 'cm.yaml': yaml(configMap(cm, 'argocd-cm')) };
  return lintFiles({ 'policy.csv': lines.join('\n'), ...settings, ...files }, options);
}

export const brief = ({ severity, code, line }) => `${line} ${severity} ${code}`;

/** The errors and warnings. */
export const loud = (findings) => findings.filter(({ severity }) => severity !== 'info').map(brief);

export const withCode = (findings, wanted) => findings.filter(({ code }) => code === wanted).map(brief);

export const p = (fields, subject = 'role:dev') =>
  `p, ${subject}, ${fields}${/, (?:allow|deny)$/.test(fields) ? '' : ', allow'}`;

export const BOUND = 'g, devs, role:dev';
