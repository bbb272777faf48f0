"""The handlers: one function for each family of calls. handlers.py lists them.

A handler gets the `Recorder` and an `Invocation`, and takes four steps (see calllog.py):

    def send(recorder, call):
        context = recorder.handles.context(call.target)    # describe: read call.arguments
        post = Post("send", context.number, ...)
        first = call.enter("all", (post,))                 # enter
        result = call.make()                               # make
        call.leave(Done(first))                            # leave
        return result
"""
