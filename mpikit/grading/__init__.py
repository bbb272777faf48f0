"""Grade a class's submissions, and make the handout that it starts from.

| Step of `mpikit grade` | Modules |
|---|---|
| List the files that were handed in | uploads.py, zips.py, file_names.py |
| Take out each learner's answers | submissions.py, notebooks.py, support_files.py |
| Decide what the ranks may use | sandbox.py |
| Give each answer its mark | batch.py, marks.py |
| Run one case, in another process | supervisor.py, protocol.py, examiner.py |
| Decide whether that process may serve another submission | leftovers.py |
| Write the grades and the feedback | gradebook.py, feedback_page.py |
"""
