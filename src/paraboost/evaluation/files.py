"""The files that pass from scoring to the report and the page. Naming them imports nothing."""

SCORES = "scores.csv"
VERDICT = "verdict.json"
SECTIONS = "sections.json"
USAGE_SECTION = "usage-section.json"
USAGE_RANKING = "usage-ranking.json"
TASK_PAGE = "page.json"  # all that the page needs of a task, once it has been drawn
FOR_THE_PAGE = (SCORES, SECTIONS, USAGE_SECTION, USAGE_RANKING, TASK_PAGE)  # not published in a task's folder
