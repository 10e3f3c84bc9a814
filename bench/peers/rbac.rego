# The fastest of the forms tried. It answers only true or false, and only for the generated policies:
# no reasons, no reserved names and no second semantics. opa-data.ts describes the data.
package rbac

default allow := false

# The same steps as `decide`, written out because a function call costs a tenth of a request.
allow if {
	names := array.concat(input.groups, [input.subject, data.default_role])
	entry := data.rules[input.resource][split(input.object, "/")[0]]
	text := concat(" ", [input.action, input.object])
	regex.match(object.filter(entry.allow, names)[_], text)
	not denied(entry, names, text)
}

shared_batch := [allowed |
	names := array.concat(input.groups, [input.subject, data.default_role])
	request := input.requests[_]
	allowed := decide(names, request)
]

mixed_batch := [allowed |
	request := input.requests[_]
	allowed := decide(array.concat(request.groups, [request.subject, data.default_role]), request)
]

decide(names, request) if {
	entry := data.rules[request.resource][split(request.object, "/")[0]]
	text := concat(" ", [request.action, request.object])
	regex.match(object.filter(entry.allow, names)[_], text)
	not denied(entry, names, text)
} else := false

denied(entry, names, text) if regex.match(object.filter(entry.deny, names)[_], text)
