export interface Progress {
  /** What is being counted, such as `training`. */
  stage: string;
  done: number;
  total: number;
}

/** Accepted by every long call. */
export interface Job {
  onProgress?: (progress: Progress) => void;
  signal?: AbortSignal;
}
