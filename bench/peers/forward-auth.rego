# Forward-auth on top of rbac.rego, for the routes of bench/suites/forward-auth.ts.
# It is handed the bare token and checks no path for ambiguity, both of which favour it.
package rbac

default forward_auth := false

forward_auth if {
	[valid, _, claims] := io.jwt.decode_verify(input.token, data.token_constraints)
	valid
	[_, prefix, project, app, operation] := split(input.path, "/")
	prefix == "apps"
	route := data.routes[input.method][operation]
	request := {"resource": route.resource, "action": route.action, "object": concat("/", [project, app])}
	decide(array.concat(claims.groups, [claims.sub, data.default_role]), request)
}
