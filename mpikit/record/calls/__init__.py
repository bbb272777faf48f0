"""The handlers: one function for each family of calls. handlers.py lists them.

A handler gets the `Recorder` and an `Invocation`, and takes four steps (see calllog.py):

    def send(recorder, call):
        context = recorder.handles.context(call.target)    # describe: read call.arguments
        post = Post("send", context.number, ...)
        first = call.enter("all", (post,))                 # enter
        result = call.make()                               # make
        call.leave(Done(first))                            # leave
        return result

A handler of calls that loops repeat reads `call.values`, keeps its `Entry` in `call.spot.known`,
and gives that to `call.log.enter`. The key must list all that the entry depends on.

Examples to copy:

    a blocking call                      windows.fence
    a remembered entry                   windows.lock
    a call that returns a request        communicators.duplicate, with requests.begin
    a poll                               windows.wait
    a collective that makes a handle     windows.create; windows.free for the call that frees it

Collectives match in order, on one communicator. `Part.scope` gives some of them an order of their
own, as for those of one persistent request.
"""
