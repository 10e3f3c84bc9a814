/** A header that starts `{"` or `{ ` in base64url, a payload, and a signature if there is one. */
const JWT = /\be(?:yJ|yA|wo|w0)[\w-]{8,}\.[\w-]{8,}(?:\.[\w-]*)?/;

/** The first JWT in a text, which may be a whole header or cookie. */
export const jwtIn = (text: string): string | undefined => JWT.exec(text)?.[0];
