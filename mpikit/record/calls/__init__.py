"""The handlers: one function for each family of calls. handlers.py lists them.

A handler gets the `Recorder` and an `Invocation`, and takes four steps (see calllog.py):

    def send(recorder, call):
        context = recorder.handles.context(call.target)    # describe: read call.arguments
        post = Post("send", context.number, ...)
        first = call.enter("all", (post,))                 # enter
        result = call.make()                               # make
        call.leave(Done(first))                            # leave
        return result

Examples to copy:

    a blocking transfer                  p2p.send
    a call that returns a request        p2p._make_receive, with requests.begin
    a poll                               windows.wait
    a collective that makes a handle     windows.create; windows.free for the call that frees it

Collectives match in order, on one communicator. `Part.scope` gives some of them an order of their
own, as for those of one persistent request.
"""
