export const ROUTES = ['evaluation', 'evaluations', 'search/subject', 'search/resource', 'search/action'];

export const user = (id, groups) => ({ type: 'user', id, ...(groups && { properties: { groups } }) });
export const application = (id) => ({ type: 'applications', id });

/** Gives a function that posts to one of the AuthZEN routes. */
export const authzenOn = (http) => (route, body) => http.post(`/access/v1/${route}`).send(body);

export const decisionsOf = ({ body }) => body.evaluations.map(({ decision }) => decision);
export const namesOf = ({ body }) => body.results.map(({ id, name }) => id ?? name);
