"""Times what users would run in thermoscope's place, on the first CUDA card.

Needs torch, torchvision and ultralytics. The data is random and already on the card, so no time
goes to loading or augmenting. Weights are random too, which changes no speed.
"""

import statistics
import time

import torch
import torchvision
from torchvision.models.detection.faster_rcnn import AnchorGenerator, FasterRCNN, TwoMLPHead, FastRCNNPredictor
from ultralytics.cfg import get_cfg
from ultralytics.nn.tasks import DetectionModel

HEIGHT, WIDTH, OBJECTS = 512, 640, 10


def seconds(work, rounds=5, calls=6):
    """The median time of a call, after a round that warms up."""
    times = []
    for _ in range(rounds + 1):
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(calls):
            work()
        torch.cuda.synchronize()
        times.append((time.perf_counter() - start) / calls)
    return statistics.median(times[1:])


def yolo_training(pictures, mixed):
    """Megapixels in a second of YOLO11n's steps, perhaps in Ultralytics' usual mixed precision."""
    network = DetectionModel("yolo11n.yaml", nc=3, verbose=False).cuda().train()
    network.args = get_cfg()
    optimiser = torch.optim.AdamW(network.parameters())
    scaler = torch.amp.GradScaler(enabled=mixed)
    owners = torch.arange(pictures * OBJECTS) // OBJECTS
    centres, sides = torch.rand(2, len(owners), 2)
    batch = dict(
        img=torch.rand(pictures, 3, HEIGHT, WIDTH),
        batch_idx=owners.float(),
        cls=(torch.arange(len(owners)) % 3).float()[:, None],
        bboxes=torch.hstack([0.2 + 0.6 * centres, 0.03 + 0.1 * sides]),
    )
    batch = {name: tensor.cuda() for name, tensor in batch.items()}

    def step():
        with torch.autocast("cuda", enabled=mixed):
            loss = network(batch)[0].sum()
        scaler.scale(loss).backward()
        scaler.step(optimiser)
        scaler.update()
        optimiser.zero_grad()

    return pictures * HEIGHT * WIDTH / seconds(step) / 1e6


@torch.inference_mode()
def faster_rcnn_inference():
    """Milliseconds for a picture, with `multiscale`'s backbone, size, anchors and 300 proposals."""
    with torch.device("cuda"):
        backbone = torchvision.models.vgg16().features[:-1]
        backbone.out_channels = 512
        network = FasterRCNN(
            backbone,
            min_size=600,
            max_size=1000,
            rpn_anchor_generator=AnchorGenerator(((64, 128, 256, 512),), ((0.5, 1.0, 2.0),)),
            rpn_pre_nms_top_n_test=6000,
            rpn_post_nms_top_n_test=300,
            box_roi_pool=torchvision.ops.MultiScaleRoIAlign(["0"], 7, 2),
            box_head=TwoMLPHead(512 * 49, 4096),
            box_predictor=FastRCNNPredictor(4096, 4),
        ).eval()
    picture = torch.rand(3, HEIGHT, WIDTH)
    return 1e3 * seconds(lambda: network([picture.cuda()])[0]["boxes"].cpu())


print(f"PyTorch {torch.__version__} on {torch.cuda.get_device_name()}")
for pictures, mixed in [(16, False), (16, True), (64, True)]:
    precision = "mixed precision" if mixed else "f32"
    print(f"YOLO11n trains, batch {pictures}, {precision}: {yolo_training(pictures, mixed):.0f} megapixels/s", flush=True)
print(f"Faster R-CNN on VGG16: {faster_rcnn_inference():.1f} ms")
