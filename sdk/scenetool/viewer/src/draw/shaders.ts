// Edits to Spark's shaders, so that it projects splats as the SDK does.
import { ShaderChunk, type ShaderMaterial } from "three";

/** Square pixels that are added to each projected covariance. */
export const FILTER_VARIANCE = 0.3;

function edited(code: string, from: string, to: string): string {
  if (!code.includes(from)) throw new Error(`Spark's shaders no longer have "${from}"`);
  return code.replace(from, to);
}

/** Spark's own Jacobian stretches without bound off the screen, which would smear splats across it. */
const GUARDED = "-J1 * clamp(viewCenter.xy * invZ, -0.65 * renderSize / focal, 0.65 * renderSize / focal)";

/** The filter of format/SPEC.md. Spark lowers opacity for blurAmount, and not for preBlurAmount. */
const FILTER = `
  float grain = unpackHalf2x16(texelFetch(extSplats, texCoord, 0).w).y;
  float share = usesGrain ? exp(min(0.0, log(dot(J[0], J[0])) + 2.0 * grain)) : 1.0;
  float bold = ${FILTER_VARIANCE} * max(share, 1.0 / 16.0);
  float preBlurAmount = antialiased ? 0.0 : bold;
  float blurAmount = bold + (1.0 - share) / 12.0 - preBlurAmount;`;

/**
 * A generator then sets `logGrain`, which travels with its splat in 16 bits that Spark leaves spare. Call it
 * once. Returns the uniforms that it adds.
 */
export function adaptShaders(material: ShaderMaterial) {
  const chunks: Record<string, string> = ShaderChunk;
  const packing = edited(chunks.splatDefines, "vec2(rgba.a, 0.0)", "vec2(rgba.a, logGrain)");
  chunks.splatDefines = `float logGrain = 0.0;\n${packing}`;

  let code = edited(material.vertexShader, "-(J1 * viewCenter.xy) * invZ", GUARDED);
  code = edited(code, "a += preBlurAmount;", `${FILTER}\na += preBlurAmount;`);
  material.vertexShader = `uniform bool antialiased, usesGrain;\n${code}`;
  const uniforms = { antialiased: { value: false }, usesGrain: { value: false } };
  Object.assign(material.uniforms, uniforms);
  return uniforms;
}
