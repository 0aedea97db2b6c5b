"""The page of a call tree, and of two compared."""

from support.call_trees import Region, solver, timemory_tree, toolkit


def cells(page, section, column=1):
    return page.locator(f"#{section} tbody td:nth-child({column})").all_text_contents()


def test_the_tree_folds_and_filters(open_page, save):
    page = open_page(save(toolkit(solver())))
    assert page.locator("h1").inner_text() == "solve has the most time of its own: 60%."
    assert cells(page, "tree", 2) == ["10.0 s", "9.00 s", "6.00 s", "2.00 s", "250 ms"]
    assert page.locator("#flame canvas").count() == 1
    page.locator("#tree button", has_text="step").click()
    assert cells(page, "tree") == ["main", "step", "setup"]
    page.locator("#tree input").fill("halo")
    assert cells(page, "tree") == ["main", "step", "halo"]


def test_another_component_can_be_chosen_and_names_stay_text(open_page, save):
    name = "</script><img src=x>"
    save(timemory_tree([Region(name, [3])], component="peak_rss", unit="KiB"), "rss.json")
    page = open_page("tree", save(timemory_tree(solver()), "wall.json").parent)
    page.get_by_label("Component").select_option("peak_rss")
    assert (cells(page, "names"), cells(page, "tree", 2)) == ([name], ["3.00 KiB"])


def test_two_trees_show_their_changes(open_page, save):
    page = open_page("diff", save(toolkit(solver()), "a.json"), save(toolkit(solver(2)), "b.json"))
    assert "from 10.0 s to 16.0 s" in page.locator("h1").inner_text()
    assert page.locator("#flame canvas").count() == 1
    assert cells(page, "tree", 4) == ["+6.00 s", "+6.00 s", "+6.00 s", "0", "0"]
