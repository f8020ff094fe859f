import { SparkRenderer, type SplatAccumulator } from "@sparkjsdev/spark";
import { Color, PerspectiveCamera, Quaternion, Scene, SRGBColorSpace, Vector3, WebGLRenderer } from "three";

import type { Camera } from "../camera";
import type { Streamer } from "../stream/streamer";
import { TileGenerator } from "./generator";
import { adaptShaders } from "./shaders";

/** Spark sorts by depth plus this, in f32, so the scene is scaled to be about as far away. */
const SORT_BIAS = 100;

/** Draws a streamer's selection with Spark. */
export class Painter {
  readonly gl: WebGL2RenderingContext;
  readonly renderer: WebGLRenderer;
  private readonly scene = new Scene();
  private readonly eye = new PerspectiveCamera();
  private readonly generator = new TileGenerator();
  private readonly spark: SparkRenderer;
  private readonly filter: ReturnType<typeof adaptShaders>;
  /** Spark draws its last sorted splats until the next are ready, so each lot keeps the place it was seen from. */
  private readonly origins = new WeakMap<SplatAccumulator, Vector3>();
  private readonly sortedFrom = { position: new Vector3(NaN), rotation: new Quaternion() };
  private sorting = false;
  private sorts = 0;
  /** All that the last frame depended on. */
  private picture = "";
  private scale?: number;

  constructor(
    canvas: HTMLCanvasElement,
    private readonly onChange: () => void,
  ) {
    const context = canvas.getContext("webgl2", {
      alpha: false,
      antialias: false,
      depth: false,
      powerPreference: "high-performance",
    });
    if (!context) throw new Error("this browser has no WebGL2, or it is turned off");
    this.gl = context;
    this.renderer = new WebGLRenderer({ canvas, context });
    this.spark = new SparkRenderer({
      renderer: this.renderer,
      autoUpdate: false,
      enableLod: false,
      accumExtSplats: true, // Centres as f32, not f16.
      sortRadial: false,
      depthTest: false,
      maxStdDev: 3,
      minAlpha: 1 / 255,
      maxPixelRadius: 1e5,
      clipXY: 1e3,
    });
    this.filter = adaptShaders(this.spark.material);
    this.scene.add(this.spark, this.generator);
  }

  /** Whether the last frame had the latest tiles, sorted for its camera. */
  get settled(): boolean {
    return !this.sorting;
  }

  /** Returns whether there was anything new to draw. */
  paint(streamer: Streamer, camera: Camera, pixelRatio: number, usesGrain: boolean): boolean {
    const { antialiased, background, nearPlane } = streamer.file.root;
    const scale = (this.scale ??= SORT_BIAS / camera.focus);
    const { renderer, spark, eye } = this;
    const width = Math.round(camera.width * pixelRatio),
      height = Math.round(camera.height * pixelRatio);
    if (renderer.domElement.width !== width || renderer.domElement.height !== height)
      renderer.setSize(width, height, false);
    renderer.setClearColor(new Color().setRGB(...background, SRGBColorSpace));
    this.filter.antialiased.value = antialiased;
    this.filter.usesGrain.value = usesGrain;

    eye.quaternion.copy(camera.rotation);
    this.sort(streamer, camera, scale);
    const picture = [
      this.sorts,
      usesGrain,
      width,
      height,
      camera.focalLength,
      ...camera.position,
      ...camera.rotation,
    ].join();
    if (picture === this.picture) return false;
    this.picture = picture;

    eye.position
      .subVectors(camera.position, this.origins.get(spark.display) ?? camera.position)
      .multiplyScalar(scale);
    // There is no depth buffer, so z serves only to clip at the near plane, and nothing is too far.
    const near = Math.max(nearPlane * scale, 1e-9);
    const x = (2 * camera.focalLength) / camera.width,
      y = (2 * camera.focalLength) / camera.height;
    eye.projectionMatrix.set(x, 0, 0, 0, 0, y, 0, 0, 0, 0, 0, near, 0, 0, -1, 0);
    renderer.render(this.scene, eye);
    return true;
  }

  private sort(
    { pool, selection: { drawn } }: Streamer,
    { position, rotation }: Camera,
    scale: number,
  ): void {
    const { sortedFrom, generator, spark } = this;
    if (this.sorting) return;
    if (
      generator.shows(drawn) &&
      sortedFrom.position.equals(position) &&
      sortedFrom.rotation.equals(rotation)
    )
      return;
    sortedFrom.position.copy(position);
    sortedFrom.rotation.copy(rotation);
    generator.place(pool, drawn, position, scale);
    this.eye.position.set(0, 0, 0);
    this.eye.updateMatrixWorld();
    this.sorting = true;
    void spark.update({ scene: this.scene, camera: this.eye }).finally(() => {
      this.sorting = false;
      ++this.sorts;
      this.onChange();
    });
    this.origins.set(spark.current, position.clone());
  }
}
