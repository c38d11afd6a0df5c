from fairplay.detection.runner import Runner


def test_a_result_is_found_once_however_often_it_is_asked_for():
    runner, asked = Runner(site=None, fitted=None, places=None, folds=None), []

    def recall(digests):
        def find(positions):
            asked.extend(digests[at] for at in positions)
            return [10 * digests[at] for at in positions]

        return runner.recall(int, digests, find)

    assert recall([7, 8, 7]) == [70, 80, 70]
    assert recall([8, 9]) == [80, 90]
    assert asked == [7, 8, 9]
