#!/bin/sh
# Routes a ticket, which it reads as plain text on stdin. Any language that can print a line of JSON
# can be tested.
set -eu

case $(cat) in
  *invoice* | *charged*) team=billing ;;
  *crash* | *error*) team=technical ;;
  *) team=general ;;
esac

printf '{"type":"tool_call","name":"assign_ticket","args":{"team":"%s"}}\n' "$team"
printf '{"type":"output","value":"%s"}\n' "$team"
