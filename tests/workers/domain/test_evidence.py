from rumorwatch_workers.domain.events import Post
from rumorwatch_workers.domain.evidence import PENDING, Evidence
from rumorwatch_workers.domain.image_analysis import ImageAnalysis


def test_notes_call_a_video_a_video_before_and_after_it_is_analysed():
    still = ImageAnalysis.model_construct(frames=[])
    clip = ImageAnalysis.model_construct(frames=[still])
    post = Post(id="p", images=["a.png", "b.png"], videos=["c.mp4", "d.gif"])
    evidence = Evidence.of(post, [PENDING, clip, PENDING, still, clip])
    names = ["image 0", "video 1", "video 2", "image 3", "video 4"]
    assert [*map(evidence.name_of, range(5))] == names
